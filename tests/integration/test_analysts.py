import re
from pathlib import Path

from ruamel.yaml import YAML

from resources import dbt
from scripts.data_dictionary import dictionary
from services.querying import query

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "analysts.md").read_text(encoding="utf-8")
QUERIES = re.findall(r"```sql\n(.*?)```", GUIDE, re.DOTALL)


def test_the_data_dictionary_is_current():
    assert (ROOT / "docs" / "data-dictionary.md").read_text(encoding="utf-8") == dictionary(), "run `make dictionary`"


def test_each_worked_query_finds_something_in_the_demo(demo_world):
    assert len(QUERIES) == 10
    for sql in QUERIES:
        with query(demo_world.db, sql) as (_, rows):
            assert list(rows), sql


def test_every_table_and_column_has_a_comment_in_postgres(demo_world):
    columns = demo_world.rows("""
        select relname, attname,
            obj_description(attrelid) is not null and col_description(attrelid, attnum) <> '' as has
        from pg_attribute join pg_class on oid = attrelid
        where relnamespace = 'baremo_analytics'::regnamespace and relkind = 'r' and attnum > 0
    """)
    assert {column["relname"] for column in columns} == dbt.mart_names()
    assert [column for column in columns if not column["has"]] == []


def test_the_exposures_name_the_marts_that_are_read():
    def marts(text):
        return set(re.findall(r"\w+", str(text))) & dbt.mart_names()

    app, queries = YAML(typ="safe").load(dbt.DBT_PROJECT / "models" / "exposures.yml")["exposures"]
    modules = ("dashboards", "listings", "calibration", "learnings")
    read = [(ROOT / "warehouse" / f"{name}.py").read_text() for name in modules]
    assert marts(app) == marts(read)
    assert marts(queries) == marts(GUIDE.replace("\n", " "))
