"""Synthetic posts about an imaginary town, with threads, bursts, labels, groups and likes."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

START = datetime(2024, 5, 6, tzinfo=UTC)
DAYS = 7
AUTHORS = 400


@dataclass(frozen=True)
class Theme:
    label: str
    account: str
    hashtags: str
    subjects: str
    remarks: str
    burst_hours: tuple[int, ...]


# Alternatives are separated by "|". Themes share some words, as real topics do.
THEMES = (
    Theme(
        "transport",
        "sample_transit",
        "#commute|#railstrike|#busroutes",
        "The morning train|Our bus|The tram to the harbour|"
        "The replacement bus|The last train|The airport train",
        "is late again because of a signal fault|was cancelled and the platform is packed|"
        "costs more since the fare rise|is stuck outside the station|skipped our stop, says the driver|"
        "runs on the new timetable from Monday|has no seats and the ticket machine is broken",
        (8, 56, 113),
    ),
    Theme(
        "weather",
        "sample_forecast",
        "#storm|#flooding|#forecast",
        "Heavy rain|The storm|Strong wind and rain|The rising river|A thunderstorm|Flood water",
        "closed the bridge road overnight|brought trees down near the station|is forecast until Friday|"
        "flooded cellars by the harbour|led to a severe weather warning|cut the power to hundreds of homes|"
        "has neighbours filling sandbags",
        (44, 51),
    ),
    Theme(
        "football",
        "sample_rovers",
        "#matchday|#cupfinal|#rovers",
        "Our striker|The goalkeeper|The new coach|The team captain|The young winger|The whole team",
        "won us the match with a late goal|argued with the referee over that penalty|"
        "had the stadium singing at half time|deserves a place in the cup final|"
        "looked tired in the second half|thanked the fans after the match|has us top of the league",
        (68, 135),
    ),
    Theme(
        "food",
        "sample_market",
        "#streetfood|#brunch|#recipe",
        "The bakery by the bridge|The noodle stall|That new cafe|The market kitchen|The corner cafe",
        "serves the best coffee and cake in town|has a vegan lunch menu now|sold out of fresh bread by nine|"
        "shared its soup recipe and it is delicious|has a long queue but the lunch is worth it|"
        "put prices up on the breakfast menu|is cooking for the food festival",
        (108, 132),
    ),
    Theme(
        "election",
        "sample_council",
        "#townvote|#debate|#budget",
        "The mayor|The opposition candidate|The council leader|Every candidate|The housing committee",
        "promised lower rents before the election|dodged the budget question in the debate|"
        "leads the poll by three points|wants a vote on the new bridge|asks voters to register by Friday|"
        "defended the tax plan on the campaign trail|would fund the clinic from the council budget",
        (19, 91, 94),
    ),
    Theme(
        "health",
        "sample_clinic",
        "#flujab|#healthcare|#waitingtimes",
        "The clinic|Our doctor|The hospital|The night nurse|The hospital pharmacy",
        "has flu vaccine appointments this week|says patients wait six hours for a bed|"
        "advises rest for a fever and cough|needs blood donors urgently|is short of nurses on the ward|"
        "sees more flu patients every day|opens late for prescriptions",
        (34, 152),
    ),
)
OPENINGS = "||||Heads up:|Just heard:|Honestly,|Well.|Update:|Can you believe it?"
REACTIONS = (
    "Same here|Not again!|Thanks for sharing|Is that confirmed?|Saw that too|No surprise there|"
    "Good to know|About time|Tell me more|That explains a lot"
)

# All that is planted. The districts write alike on the other themes, which are liked alike.
HARBOUR_LEANING = {"weather": 2.0, "transport": 0.5}
APPEAL = {"football": 3.0, "food": 2.0}


def sample_rows(per_theme: int = 260, seed: int = 0) -> list[dict[str, str]]:
    """Posts with their author's `district` and their `likes`. A retweet has no likes of its own."""
    posts, chance = sample_posts(per_theme, seed), random.Random(f"columns {seed}")
    districts = _districts(posts, chance)
    following = {author: chance.lognormvariate(0, 0.5) for author in districts}

    def likes(post: dict[str, str]) -> str:
        usual = (2 if post["reply_to"] else 8) * APPEAL.get(post["label"], 1) * following[post["author"]]
        return "" if post["retweet_of"] else str(int(usual * chance.lognormvariate(0, 0.7)))

    return [post | {"district": districts[post["author"]], "likes": likes(post)} for post in posts]


def _districts(posts: list[dict[str, str]], chance: random.Random) -> dict[str, str]:
    """Where each author lives, by Bayes' rule from what they wrote."""
    odds: dict[str, float] = {}
    for post in posts:
        odds[post["author"]] = odds.get(post["author"], 1) * HARBOUR_LEANING.get(post["label"], 1)
    return {
        author: chance.choices(("Harbour", "Hillside"), (harbour, 1))[0] for author, harbour in odds.items()
    }


def sample_posts(per_theme: int, seed: int = 0) -> list[dict[str, str]]:
    """The posts alone, with no further column."""
    chance = random.Random(seed)
    rows = [row for theme in THEMES for row in _theme_rows(theme, per_theme, chance)]
    return sorted(rows, key=lambda row: row["created_at"])


def _theme_rows(theme: Theme, count: int, chance: random.Random) -> Iterator[dict[str, str]]:
    def pick(options: str) -> str:
        return chance.choice(options.split("|"))

    def row(time: datetime, text: str, **link: str) -> dict[str, str]:
        return {
            "id": str(chance.randrange(10**18, 2 * 10**18)),
            "created_at": f"{time:%Y-%m-%dT%H:%M:%SZ}",
            "author": f"sample_user_{chance.randrange(AUTHORS):03}",
            "text": " ".join(text.split()),
            **{"reply_to": "", "retweet_of": "", **link},
            "label": theme.label,
        }

    for _ in range(count):
        in_burst = chance.random() < 0.6
        hours = (
            chance.choice(theme.burst_hours) + chance.expovariate(1)
            if in_burst
            else chance.uniform(0, DAYS * 24)
        )
        time = START + timedelta(hours=hours)
        mention = f"@{theme.account}" if chance.random() < (0.5 if in_burst else 0.1) else ""
        hashtag = pick(theme.hashtags) if chance.random() < 0.45 else ""
        first = row(
            time, f"{mention} {pick(OPENINGS)} {pick(theme.subjects)} {pick(theme.remarks)}. {hashtag}"
        )
        yield first
        thread = [first]
        while chance.random() < 0.35:
            time += timedelta(minutes=chance.expovariate(1 / 20))
            parent = chance.choice(thread)
            more = f"{pick(theme.subjects)} {pick(theme.remarks)}." if chance.random() < 0.4 else ""
            thread.append(row(time, f"@{parent['author']} {pick(REACTIONS)} {more}", reply_to=parent["id"]))
            yield thread[-1]
        while chance.random() < 0.2:
            time += timedelta(minutes=chance.expovariate(1 / 45))
            yield row(time, f"RT @{first['author']}: {first['text']}", retweet_of=first["id"])
