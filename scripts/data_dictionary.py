"""Prints docs/data-dictionary.md from dbt's manifest."""

import json

from resources import dbt


def dictionary() -> str:
    nodes = json.loads(dbt.manifest_path().read_bytes())["nodes"]
    lines = [
        "# Data dictionary",
        "",
        "Every table in the schema `baremo_analytics`. `make dictionary` generates this page from the dbt project.",
    ]
    for name in sorted(dbt.mart_names()):
        mart = nodes[f"model.baremo.{name}"]
        lines += ["", f"## {name}", "", _one_line(mart["description"])]
        for key in (each["columns"] for each in mart["constraints"] if each["type"] == "primary_key"):
            lines[-1] += f" Key: {', '.join(f'`{column}`' for column in key)}."
        lines += ["", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [
            f"| `{c['name']}` | {c['data_type']} | {_one_line(c['description'])} |" for c in mart["columns"].values()
        ]
    return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    print(dictionary(), end="")
