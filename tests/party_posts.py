"""Invented posts by two parties. Greens favour farming, storms come after 1 July, and football is liked."""

from datetime import UTC, datetime, timedelta

import numpy as np

SUBJECTS = {
    "farming": "farmers harvest tractor wheat cattle barley orchard dairy",
    "storms": "storm flooding thunder rainfall hurricane gale lightning downpour",
    "football": "football striker goalkeeper stadium referee penalty league midfield",
    "schools": "teachers classroom pupils homework exams lessons curriculum textbooks",
}
OWN_WORDS = {"Green": "organic", "Blue": "subsidy"}


def party_rows(authors=16, each=30):
    chance, rows = np.random.default_rng(0), []
    for number in range(authors * each):
        author, day = number % authors, int(chance.integers(365))
        party = ("Green", "Blue")[author % 2]
        odds = np.array([3 if party == "Green" else 0.6, 2.5 if day > 180 else 0.3, 1.5, 1.5])
        subject = str(chance.choice(list(SUBJECTS), p=odds / odds.sum()))
        words = [*chance.choice(SUBJECTS[subject].split(), 6), f"x{number}"]
        words += [OWN_WORDS[party]] if subject == "farming" and chance.random() < 0.7 else []
        rows.append(
            {
                "id": str(1_200_000_000_000_000_001 + number),
                "created_at": (datetime(2023, 1, 1, tzinfo=UTC) + timedelta(day, number)).isoformat(),
                "author": f"member{author}",
                "text": " ".join(words),
                "label": subject,
                "party": party,
                "house": ("Upper", "Lower")[author % 3 == 0],
                "likes": int(chance.poisson(40 if subject == "football" else 5)),
            }
        )
    return rows
