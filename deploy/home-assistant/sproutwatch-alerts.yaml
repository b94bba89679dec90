blueprint:
  name: Sproutwatch alerts to a phone
  description: >-
    Sends the alerts of every Sproutwatch rig on the broker, and says when a rig stays offline.
  domain: automation
  homeassistant:
    min_version: 2024.11.0
  input:
    notify_action:
      name: Notify action
      description: A phone's is like notify.mobile_app_pixel_8.
      selector:
        text:
    offline_for:
      name: Offline for
      description: A rig that is back within this time, as after a restart, is not reported.
      default: { minutes: 5 }
      selector:
        duration:
    ignored_kinds:
      name: Alerts to ignore
      description: Kinds, such as dish_disturbed if the dishes are watered every day.
      default: []
      selector:
        text:
          multiple: true
    tell_when_over:
      name: Say when an alert is over
      default: true
      selector:
        boolean:

mode: parallel
max: 200

triggers:
  - trigger: mqtt
    id: alert
    topic: sproutwatch/+/event
    qos: 1
    # Filtered here, since most events are seeds and would crowd out the automation's runs.
    value_template: "{{ value_json.type.startswith('alert_') }}"
    payload: "True"
  - trigger: mqtt
    id: offline
    topic: sproutwatch/+/availability
    qos: 1
    payload: offline

variables:
  rig: "{{ trigger.topic.split('/')[1] }}"
  ignored_kinds: !input ignored_kinds
  tell_when_over: !input tell_when_over

actions:
  - choose:
      - conditions:
          - condition: trigger
            id: alert
          - "{{ trigger.payload_json.kind not in ignored_kinds }}"
          - "{{ tell_when_over or trigger.payload_json.type == 'alert_opened' }}"
        sequence:
          - action: !input notify_action
            data:
              title: "Sproutwatch {{ rig }}"
              message: >-
                {{ 'Over: ' if trigger.payload_json.type == 'alert_closed' }}{{ trigger.payload_json.message }}
              data:
                # A phone replaces a notification of the same tag, so a repeat shows once.
                tag: "sproutwatch-{{ rig }}-{{ trigger.payload_json.kind }}"
      - conditions:
          - condition: trigger
            id: offline
        sequence:
          - wait_for_trigger:
              - trigger: mqtt
                topic: "{{ trigger.topic }}"
                payload: online
            timeout: !input offline_for
          - condition: template
            value_template: "{{ not wait.completed }}"
          - action: !input notify_action
            data:
              title: "Sproutwatch {{ rig }}"
              message: The rig is offline. If it still has power, it keeps its pictures and catches up.
              data:
                tag: "sproutwatch-{{ rig }}-offline"
