"""Write docs/reference/story.schema.json from the story records."""

import json
from pathlib import Path

from talewright import Story

schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Story.model_json_schema()}
target = Path(__file__).parents[1] / "docs/reference/story.schema.json"
target.write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8")
