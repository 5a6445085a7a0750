"""The worked examples that van der Veen (2015) prints."""

import polars as pl
import pytest

from torhid.methods.vanderveen import keywords, noise

TABLE_4_5 = [
    ("#frenchgp", 5538, 5538, 100.00),
    ("#motogp", 38261, 38261, 100.00),
    ("#mig16", 29, 29, 100.00),
    ("#howlowcanhego", 32400, 32400, 100.00),
    ("#tuttoaccesso", 776, 1068, 72.66),
    ("#skyracingteam", 29, 41, 70.73),
    ("#moto2", 4988, 7108, 70.17),
    ("#monstergirls", 431, 1510, 28.54),
    ("#lemans", 2497, 13766, 18.14),
    ("motogp", 39179, 286305, 13.68),
    ("asciutto", 187, 2199, 8.50),
    ("lemans", 2138, 33023, 6.47),
    ("pedrosa", 4422, 257875, 1.71),
    ("quali", 975, 74244, 1.31),
    ("qualified", 3063, 265714, 1.15),
]
TABLE_6_4 = [
    ("#rbparty", 1483, 0, 0.000),
    ("et/pt", 608, 29, 0.048),
    ("#renewrookieblue", 29, 0, 0.000),
    ("#renewtheblue", 21, 0, 0.000),
    ("#nothingwillbethesame", 16, 0, 0.000),
    ("traci", 1801, 399, 0.222),
    ("#mcswarek", 151, 0, 0.000),
    ("#rookieblue", 2465, 9, 0.004),
    ("gail", 2970, 667, 0.225),
    ("rookie", 20325, 13822, 0.680),
]
TABLE_6_5 = [
    ("#usopen2015", 20478, 524, 0.026),
    ("#tigerwoods", 3193, 41, 0.013),
    ("dustin", 14943, 2270, 0.152),
    ("chambers", 38906, 1635, 0.042),
    ("#royalascot", 16213, 878, 0.054),
    ("#chambersbay", 8313, 93, 0.011),
    ("leaderboard", 14424, 712, 0.049),
    ("#usopen", 51092, 469, 0.009),
    ("bubba", 6318, 3704, 0.586),
    ("fowler", 5135, 1708, 0.333),
]
TABLE_6_6 = [
    ("#redseason", 6559, 155, 0.0236),
    ("drivers", 49322, 22943, 0.4652),
    ("994", 1373, 1526, 1.1114),
    ("spielberg", 12429, 5036, 0.4052),
    ("#fp3", 3700, 48, 0.0130),
    ("haring", 507, 652, 1.2860),
    ("#f1", 113787, 16215, 0.1425),
    ("#austriangp", 135685, 6365, 0.0469),
    ("177", 8164, 4569, 0.5597),
    ("#seb5", 5213, 162, 0.0311),
]


def judged(table):
    return noise.with_verdicts(
        pl.DataFrame([row[:3] for row in table], ["term", "match", "no_match"], orient="row")
    )


def test_overlap_gives_table_4_5():
    # The four ties keep ProbFact's order; the others come in backwards.
    given = [row[:3] for row in TABLE_4_5[:3:-1] + TABLE_4_5[:4]]
    ranked = keywords.overlap(pl.DataFrame(given, ["term", "with_seed", "in_all"], orient="row"))
    assert ranked["term"].to_list() == [row[0] for row in TABLE_4_5]
    assert (100 * ranked["score"]).to_list() == pytest.approx([row[3] for row in TABLE_4_5], abs=0.005)


@pytest.mark.parametrize(
    ("table", "dropped"),
    [
        (TABLE_6_4, {"rookie", "gail", "traci"}),
        (TABLE_6_5, {"bubba", "fowler"}),
        (TABLE_6_6, {"drivers", "994", "spielberg", "haring", "177"}),
    ],
)
def test_the_rule_gives_tables_6_4_to_6_6(table, dropped):
    verdicts = judged(table)
    assert verdicts["ratio"].to_list() == pytest.approx([row[3] for row in table], abs=0.0005)
    assert set(verdicts.filter("dropped")["term"]) == dropped


@pytest.mark.parametrize(("table", "size"), [(TABLE_6_5, 167_562), (TABLE_6_6, 264_944)])
def test_the_keywords_that_stay_add_up_to_table_6_7(table, size):
    assert judged(table).filter(dropped=False)["match"].sum() == size


def test_a_ratio_of_exactly_a_fifth_stays_and_one_with_no_match_goes():
    verdicts = judged([("edge", 15, 3), ("unseen", 0, 0), ("noise", 0, 1)])
    assert verdicts["dropped"].to_list() == [False, False, True]
