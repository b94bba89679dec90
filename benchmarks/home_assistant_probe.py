"""A real Home Assistant core that keeps writing what it knows to `seen.json`.

Run by `benchmarks.home_assistant`, under Home Assistant's own Python. It loads only MQTT and
automations, and so none of the default integrations that search the network.
"""

import asyncio
import json
import logging
import signal
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import entity_registry
from homeassistant.setup import async_setup_component


async def start(folder: Path) -> core.HomeAssistant:
    config = json.loads((folder / "configuration.yaml").read_text())
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    await async_process_ha_core_config(hass, {})
    for domain in ("homeassistant", "http", "mqtt", "automation"):
        if not await async_setup_component(hass, domain, config):
            sys.exit(f"{domain} did not start")
    return hass


async def describe(hass: core.HomeAssistant) -> dict:
    states = {s.entity_id: {"state": s.state, **s.attributes} for s in hass.states.async_all()}
    for picture in getattr(hass.data.get("image"), "entities", ()):
        if picture.entity_id in states:
            states[picture.entity_id]["bytes"] = len(await picture.async_image() or b"")
    registered = [
        e for e in entity_registry.async_get(hass).entities.values() if e.platform == "mqtt"
    ]
    return {"entities": {e.unique_id: states.get(e.entity_id) for e in registered}}


async def main(folder: Path) -> None:
    hass, notified, stopping = await start(folder), [], asyncio.Event()
    hass.services.async_register("notify", "phone", lambda call: notified.append(dict(call.data)))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    await hass.async_start()
    while not stopping.is_set():
        seen = await describe(hass) | {"notified": notified, "version": core.__version__}
        (folder / "next.json").write_text(json.dumps(seen, default=str))
        (folder / "next.json").replace(folder / "seen.json")
        await asyncio.sleep(0.3)
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(main(Path(sys.argv[1])))
