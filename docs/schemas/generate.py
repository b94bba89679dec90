"""Write the JSON Schemas beside this file from the models that make the messages.

python docs/schemas/generate.py
"""

import json
from pathlib import Path

from pydantic import TypeAdapter

from sproutwatch.mqtt.payloads import AlertEvent, DishState, SeedEvent, Status
from sproutwatch.results.summary import Summary


def schemas() -> dict[str, dict]:
    made = {
        "status": Status.model_json_schema(mode="serialization"),
        "dish-state": DishState.model_json_schema(mode="serialization"),
        "event": TypeAdapter(SeedEvent | AlertEvent).json_schema(mode="serialization"),
        "summary": Summary.model_json_schema(mode="serialization"),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {name: dialect | schema for name, schema in made.items()}


if __name__ == "__main__":
    for name, schema in schemas().items():
        text = json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        Path(__file__).with_name(f"{name}.json").write_text(text, encoding="utf-8")
