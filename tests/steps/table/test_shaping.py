from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from assay import locations, yaml_files
from assay.data.readers.cells import from_columns
from assay.engine import execution, registry
from assay.engine.options import Scope
from assay.errors import Mistake
from assay.signatures import validate

SALES = {
    "shop": ["a", "b", "a", "b", "a"],
    "day": ["2024-01-03", "2024-01-01", "2024-01-01", "2024-01-02", "2024-01-02"],
    "price": [2, 4, None, 0, 5],
    "sold": [30, 1, 10, 2, 20],
}


def shape(steps, columns=SALES, **settings):
    """The last result of the steps, which are written as in YAML."""
    state = execution.first_state(from_columns(columns), settings)
    for written in yaml_files.plain(yaml_files.parse(f"[{steps}]", None, [])):
        name, options = yaml_files.name_and_options(written, "a step")
        step = registry.get(name)
        other = from_columns(options["data"]) if "data" in options else None
        arguments = validate(step.function, options, name, Scope(state, data=other))
        result = step.function(state, **arguments)
        state = execution.after(step, options, state, result.state)
    return replace(result, state=state)


def values(result, name):
    return [None if pd.isna(value) else value for value in result.state.table[name]]


def test_filter_keeps_row_numbers_and_counts_gaps():
    result = shape("""filter: {where: "Price > 1 and shop == 'a'"}""")
    assert list(result.state.table.index) == [0, 4]
    assert list(result.state.table["shop"].cat.categories) == ["a"]
    assert "missing value in it: 1 row" in result.notes[-1]


def test_sample_is_seeded_and_keeps_the_order():
    def rows(options, seed=0):
        return list(shape(f"sample: {options}", {"x": [*range(100)]}, seed=seed).state.table["x"])

    assert rows("{rows: 10}") == sorted(rows("{rows: 0.1}")) != rows("{rows: 10}", seed=1)
    assert rows("{rows: 2, method: last}") == [98, 99]
    assert len(rows("{rows: 1000}")) == 100


def test_repeats_are_found_whatever_the_id():
    result = shape("drop_repeats", {"id": [1, 2, 3], "x": [None, 7, None]}, id="id")
    assert values(result, "id") == [1, 2]


def test_what_comes_from_the_target_is_never_a_feature():
    steps = "derive: {columns: {income: price * sold, half: income / 2, cheap: price < 3}}"
    result = shape(steps, target="sold")
    assert values(result, "half") == [30, 2, None, 0, 50]
    assert result.state.features == ["shop", "day", "price", "cheap"]
    melted = shape(f"{steps}, melt: {{columns: [half, cheap]}}", target="sold")
    assert "value" not in melted.state.features
    grouped = shape("aggregate: {by: shop, columns: {sold: [max], price: max}}", target="sold")
    assert (grouped.state.features, grouped.state.target) == (["shop", "price"], None)
    joined = shape("join: {data: {sold: [1], w: [7]}, on: sold}", target="sold")
    assert "w" not in joined.state.features


def test_a_division_by_zero_is_a_gap_and_is_told():
    result = shape("derive: {columns: {each: sold / price}}")
    assert values(result, "each") == [15, 0.25, None, None, 4]
    assert "no value in 1 row" in result.cautions[0]


def test_date_parts():
    steps = "date_parts: {column: day, parts: [weekday, day_of_year]}"
    result = shape(f"{steps}, derive: {{columns: {{age: day - '2024-01-01'}}}}", target="sold")
    assert values(result, "day_weekday") == values(result, "day_day_of_year") == [3, 1, 1, 2, 2]
    assert result.state.features == ["shop", "price", "day_weekday", "day_day_of_year", "age"]


@pytest.mark.parametrize(
    "step",
    ["date_parts: {column: d}", "lag: {columns: d, time: d}", "filter: {where: d > '2020-01-01'}"],
)
def test_a_step_that_needs_an_open_date_names_the_option(step):
    with pytest.raises(Mistake, match="dates: day_first"):
        shape(step, {"d": ["01/02/2020", "03/04/2020"]})


def test_lags_follow_time_within_each_group():
    result = shape("lag: {columns: sold, lags: [1, 2], time: day, group: shop}", target="sold")
    assert values(result, "sold_lag1") == [20, None, None, 1, 10]
    assert values(result, "sold_lag2") == [10, None, None, None, None]
    assert "sold_lag1" in result.state.features


def test_map():
    result = shape("map: {column: shop, values: {A: 0, b: 1}}", target="shop", positive="b")
    assert (values(result, "shop"), result.state.positive) == ([0, 1, 0, 1, 0], 1)
    assert values(shape("map: {column: price, values: {0: null}}"), "price") == [
        2,
        4,
        None,
        None,
        5,
    ]
    assert values(shape("map: {column: shop, values: {a: null}}"), "shop")[:2] == [None, "b"]
    assert values(shape("map: {column: x, values: {a: 1, A: 2}}", {"x": ["A", "a"]}), "x") == [2, 1]


def test_keep_and_drop():
    kept = shape("keep: {kind: date}", target="sold", id="shop")
    assert list(kept.state.table) == ["shop", "day", "sold"]
    dropped = shape("derive: {columns: {z: sold}}, drop: {columns: z}", target="sold")
    assert list(dropped.state.table) == list(SALES)


def test_melt_and_aggregate():
    wide = {"land": ["x", "y"], 2000: [1, None], 2001: [3, None]}
    long = shape("melt: {names: year}", wide)
    assert values(long, "land") == ["x", "x", "y", "y"]
    assert (values(long, "year"), values(long, "value")) == ([2000, 2001] * 2, [1, 3, None, None])
    assert values(shape("melt, aggregate: {by: land, method: sum}", wide), "value") == [4, None]
    assert values(shape("aggregate: {by: price, columns: {sold: sum}}"), "sold") == [
        2,
        30,
        1,
        20,
        10,
    ]


def test_join_counts_what_has_no_match():
    other = "{Store: [a, a, c, null], price: [7, 7, 8, 9]}"
    result = shape(f"join: {{data: {other}, on: {{shop: store}}}}")
    assert values(result, "price (2)") == [7, None, 7, None, 7]
    assert result.metrics == {"matched": 3, "unmatched": 2, "unused_keys": 1}
    dropped = shape(f"join: {{data: {other}, on: {{shop: store}}, unmatched: drop}}")
    assert list(dropped.state.table.index) == [0, 2, 4]
    by_number = shape("join: {data: {price: [2, 5, null], w: [1, 2, 3]}, on: price}")
    assert values(by_number, "w") == [1, None, None, None, 2]


@pytest.mark.parametrize(("repeats", "expected"), [("first", 1), ("last", 4), ("mean", 2.5)])
def test_an_option_settles_a_repeated_key(repeats, expected):
    step = f"join: {{data: {{shop: [a, b, a], w: [1, 9, 4]}}, on: shop, repeats: {repeats}}}"
    assert values(shape(step), "w")[:2] == [expected, 9]


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ("filter: {where: sold + 1}", "not true or false"),
        ("filter: {where: sold > 99}", "No row has"),
        ("derive: {columns: {z: prise * 2}}", "Did you mean 'price'"),
        ("map: {column: shop, values: {a: 1}}", "also holds 'b'"),
        ("lag: {columns: sold, time: day}", "Several rows have the day 2024-01-01"),
        ("split, lag: {columns: sold, count: rows}", "Split by `time`"),
        ("melt: {columns: [shop, sold]}", "cannot melt"),
        ("aggregate: {by: day, columns: {shop: mean}}", "has no mean"),
        ("join: {data: {shop: [a, a], w: [1, 2]}, on: shop}", "shop 'a' more than once"),
        ("join: {data: {shop: [z], w: [1]}, on: shop}", "No key is in both"),
    ],
)
def test_mistakes(steps, told):
    with pytest.raises(Mistake, match=told):
        shape(steps)


def regions_left_out():
    experiment = yaml_files.read(locations.EXPERIMENTS / "population_and_wealth.yaml", [])
    return experiment["steps"][0]["filter"]["where"].replace("Code", "`Country Code`")


def test_population_and_wealth(run):
    countries = run("population_and_wealth").tables["aggregate/table"].set_index("Country")
    assert 6.9e9 < countries["Population"].sum() < 7.3e9  # the world's, counted once
    source = pd.read_csv(locations.PACKAGE / "data" / "shipped" / "world_economy.csv.gz")
    chad = source.query("Country == 'Chad' and Year >= 2008")
    assert countries["GDP per head"]["Chad"] == pytest.approx((chad.GDP / chad.Population).mean())


def test_the_two_world_bank_files_as_they_are(run, mistakes, shared):
    gdp, population = shared("Global_GDP.csv"), shared("Global_Population.csv")
    melt = {"names": "Year", "values": "Population"}
    joined = {"data": str(population), "melt": melt, "on": ["Country Code", "Year"]}
    experiment = {
        "data": str(gdp),
        "steps": [
            {"melt": {"names": "Year", "values": "GDP"}},
            {"join": joined | {"columns": ["Population"]}},
            {"filter": {"where": f"{regions_left_out()} and Year == 2019"}},
            {"derive": {"columns": {"GDP per head": "GDP / Population"}}},
            {"aggregate": {"by": "Country Code"}},
        ],
    }
    assert "'ABW' and '1960' more than once" in mistakes(experiment)
    found = run(experiment, "join.repeats=last").tables["aggregate/table"].set_index("Country Code")
    assert len(found) == 217  # the economies that the World Bank lists
    assert found["Population"].sum() == pytest.approx(7.67e9, rel=0.01)
    money, people = (
        pd.read_csv(file, na_values="..").groupby("Country Code")["2019"].last()
        for file in (gdp, population)
    )
    np.testing.assert_allclose(found["GDP per head"], (money / people)[found.index])


def test_a_lag_is_a_step_in_time_and_holes_are_told():
    days = [f"2024-{month:02}-{day:02}" for month in (1, 2) for day in range(1, 21)]
    columns = {"day": days, "y": [*range(40)]}
    result = shape("lag: {columns: y, lags: [1, 31], time: day}", columns)
    assert values(result, "y_lag1")[19:22] == [18, None, 20]
    assert values(result, "y_lag31")[20:] == [*range(20)]
    assert "1 hole, with 11 periods missing" in result.findings[0]
    assert values(shape("lag: {columns: y, time: day, count: rows}", columns), "y_lag1")[20] == 19


@pytest.mark.parametrize(
    "times",
    [
        [1, 2, 7, 9, 20],
        [202311, 202312, 202401, 202402, 202403],
        [1949.0, 1949.083, 1949.167, 1949.25, 1949.333],
        ["2024-01-31", "2024-02-29", "2024-03-28", "2024-04-30", "2024-05-31"],
        [
            f"2024-03-{day}T00:00+0{zone}:00"
            for day, zone in zip(range(27, 32), "11122", strict=True)
        ],
        [f"2024-10-27T0{hour}:00+0{zone}:00" for hour, zone in ["02", "12", "22", "21", "31"]],
    ],
)
def test_times_without_a_hole_lag_by_the_row_before(times):
    result = shape("lag: {columns: y, time: t}", {"t": times[::-1], "y": [4, 3, 2, 1, 0]})
    assert values(result, "y_lag1") == [3, 2, 1, 0, None]


@pytest.mark.parametrize(("scale", "shift"), [(1e9, 0), (1, 2000), (0.1, 0.05)])
def test_lags_do_not_depend_on_the_scale_of_time_or_the_order_of_rows(scale, shift):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"t": [*range(40)] * 2, "g": ["a"] * 40 + ["b"] * 40, "y": range(80)})
    rows = rows.sample(frac=0.85, random_state=random)
    expected = rows.merge(rows.assign(t=rows["t"] + 2), "left", ["t", "g"])["y_y"]
    columns = rows.assign(t=rows["t"] * scale + shift).to_dict("list")
    result = shape("lag: {columns: y, lags: 2, time: t, group: g}", columns)
    np.testing.assert_array_equal(result.state.table["y_lag2"], expected)


def test_rows_out_of_the_order_of_their_dates_need_a_time():
    with pytest.raises(Mistake, match="not in the order of day"):
        shape("lag: {columns: sold}")


@pytest.mark.parametrize(
    "where",
    ["m", "m == True", "m == 'True'", "m != false", "not m == 'FALSE'", "m * 2 > 1", "m in [true]"],
)
def test_true_and_false_work_in_formulas(where):
    result = shape(f'filter: {{where: "{where}"}}', {"m": [True, False, None, True], "x": [1] * 4})
    assert list(result.state.table.index) == [0, 3]


def test_parts_are_by_the_clock_as_written():
    columns = {"at": ["2024-03-04T07:30:00+09:00"], "time": ["11:21:00"]}
    steps = "date_parts: {column: at, parts: [weekday, hour, minute]}, date_parts: {column: time}"
    row = shape(steps, columns).state.table.iloc[0]
    assert row[["at_weekday", "at_hour", "at_minute", "time_hour"]].tolist() == [1, 7, 30, 11]
