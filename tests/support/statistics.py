"""Seeded simulations of the SQL functions that the marts call. `python -m tests.support.statistics` prints them."""

import os

import numpy as np
from jinja2 import Template

from resources.dbt import DBT_PROJECT
from warehouse.connection import connect, rows

TRIALS = 10_000


def create_functions(db):
    """As a dbt build does, without the wait for one."""
    db.execute(str(Template((DBT_PROJECT / "macros" / "statistics.sql").read_text()).module.create_statistics()))


def corrected(db, counts):
    """One row for each row of `corrected_rate`'s arguments, with the interval of the labels alone."""
    names = [f"n{position}" for position in range(counts.shape[1])]
    query = f"""
        select corrected.*, baremo_analytics.rate_high(n0 + n1, n0 + n1 + n2 + n3)
            - baremo_analytics.rate_low(n0 + n1, n0 + n1 + n2 + n3) as width_alone
        from unnest({", ".join(["%b::float[]"] * len(names))}) with ordinality as trials ({", ".join(names)}, position),
            baremo_analytics.corrected_rate({", ".join(names)}) as corrected
        order by position
    """
    return rows(db, query, counts.T.astype(float).tolist())


def biased_judge(rate, labels=150, sensitivity=0.9, specificity=0.7, conversations=5000, trials=TRIALS):
    random = np.random.default_rng(7)
    cells = [rate * sensitivity, rate * (1 - sensitivity), (1 - rate) * (1 - specificity), (1 - rate) * specificity]
    yes = random.binomial(conversations - labels, cells[0] + cells[2], trials)
    return np.c_[random.multinomial(labels, cells, trials), yes, conversations - labels - yes]


def coverage_and_narrowing(db, rate, **judge):
    found = corrected(db, biased_judge(rate, **judge))
    width = sum(row["high"] - row["low"] for row in found) / sum(row["width_alone"] for row in found)
    return np.mean([row["low"] <= rate <= row["high"] for row in found]), 1 - width


def falls(db, failures, totals):
    """The series and day of each alert. `failures` has a row for each series, and a column for each day."""
    days = failures.shape[1]
    query = """
        select series, detected_on - date '2027-01-01'
        from generate_series(0, %(last)s) as series, baremo_analytics.falls(
            array(select date '2027-01-01' + n from generate_series(0, %(days)s - 1) as n),
            (%(failures)b::float[])[series * %(days)s + 1 : (series + 1) * %(days)s],
            %(totals)b::float[]
        )
    """
    parameters = {"last": len(failures) - 1, "days": days, "failures": failures.ravel().astype(float).tolist()}
    return db.execute(query, parameters | {"totals": np.broadcast_to(totals, days).astype(float).tolist()}).fetchall()


def false_alerts_a_year(db, rate, sample, years=200):
    failures = np.random.default_rng(11).binomial(sample, 1 - rate, (years, 28 + 365))
    return sum(day >= 28 for _, day in falls(db, failures, sample)) / years


def share_caught(db, rate, sample, within=3, drop=0.2, trials=1000):
    """The drop comes after 60 steady days, so an earlier false alert may have shortened the baseline."""
    rates = np.r_[np.full(60, rate), np.full(within, rate - drop)]
    failures = np.random.default_rng(13).binomial(sample, 1 - rates, (trials, len(rates)))
    return len({series for series, day in falls(db, failures, sample) if day >= 60}) / trials


if __name__ == "__main__":
    with connect(os.environ["BAREMO_DATABASE_URL"]) as db, db.transaction(force_rollback=True):
        create_functions(db)
        for rate, labels in [(0.7, 150), (0.95, 150), (0.7, 30), (0.95, 30)]:
            covered, narrower = coverage_and_narrowing(db, rate, labels=labels)
            print(f"rate {rate}, {labels} labels: covers {covered:.1%}, {narrower:.1%} narrower")
        for sample in (50, 20):
            for rate in (0.5, 0.6, 0.7, 0.85):
                caught = [f"{share_caught(db, rate, sample, days, trials=4000):.1%} in {days} days" for days in (3, 7)]
                alerts = false_alerts_a_year(db, rate, sample, 1000)
                print(f"sample {sample}, rate {rate}: {alerts:.2f} false alerts a year, caught {', '.join(caught)}")
