"""The demo's tables."""

from pathlib import Path
from typing import Any

import networkx
import numpy as np
import pyarrow as pa
import pyarrow.csv

_CUSTOMERS, _PRODUCTS, _RINGS = 4000, 300, 40
_CATEGORIES = np.array(["gift card", "phone", "book", "shoes", "toy", "garden"])
_CARDS, _TERMINALS, _PAYMENTS = 600, 120, 6000
_READERS, _BOOKS, _DAYS = 800, 240, 182
_GENRES = np.array(["crime", "history", "poetry", "romance", "science", "travel"])
_OPENINGS = ("The last", "A book of", "Notes on", "After the", "Beyond the", "My first")
_SUBJECTS = (
    "murder detective alibi heist suspect",
    "empire dynasty crusade revolution pharaoh",
    "sonnet verse ode haiku elegy",
    "kiss wedding sweetheart courtship honeymoon",
    "atom genome galaxy quantum microbe",
    "voyage passport island safari railway",
)
_RINGS_OF_ATOMS = "c1ccccc1 c1ccncc1 c1ccoc1 c1ccsc1 c1cncnc1 C1CC1 C1CCC1 C1CCCC1 C1CCCCC1 C1CCNCC1 C1CCOC1 C1CCOCC1"


def write_karate(folder: Path) -> None:
    club = networkx.karate_club_graph()
    splits = [("train", "test", "val")[member % 3] for member in club]
    _write(folder / "members.csv", member=list(club), club=[side for _, side in club.nodes(data="club")], split=splits)
    a, b, contexts = zip(*club.edges(data="weight"))
    _write(folder / "ties.csv", a=a, b=b, contexts=contexts)


def write_shop(folder: Path) -> None:
    random = np.random.default_rng(0)
    is_fraud = random.random(_CUSTOMERS) < 0.12
    category, price = random.integers(len(_CATEGORIES), size=_PRODUCTS), random.lognormal(3, 0.6, _PRODUCTS).round(2)
    buyer = np.repeat(np.arange(_CUSTOMERS), 1 + random.poisson(4, _CUSTOMERS))
    is_cashing_out = is_fraud[buyer] & (random.random(len(buyer)) < 0.25)
    gift_card = random.choice(np.flatnonzero(category == 0), len(buyer))
    product = np.where(is_cashing_out, gift_card, random.integers(_PRODUCTS, size=len(buyer)))
    quantity = 1 + random.poisson(0.3 + 0.5 * is_cashing_out)
    is_sharing = random.random(_CUSTOMERS) < np.where(is_fraud, 0.7, 0.03)
    device = np.where(is_sharing, random.integers(_RINGS, size=_CUSTOMERS), _RINGS + np.arange(_CUSTOMERS))
    devices = np.unique(device)
    _write(
        folder / "customers.csv",
        customer_id=_ids("c", np.arange(_CUSTOMERS)),
        account_days=random.exponential(np.where(is_fraud, 400, 600)).astype(int),
        returns=pa.array(random.poisson(1, _CUSTOMERS), mask=random.random(_CUSTOMERS) < 0.05),
        country=random.choice(["BR", "DE", "IN", "NA", "US"], _CUSTOMERS),
        mean_price=(
            np.bincount(buyer, price[product]) / np.bincount(buyer) * random.lognormal(0, 0.1, _CUSTOMERS)
        ).round(2),
        is_fraud=is_fraud,
    )
    _write(
        folder / "products.csv", product_id=_ids("p", np.arange(_PRODUCTS)), price=price, category=_CATEGORIES[category]
    )
    _write(folder / "devices.csv", device_id=_ids("d", devices), logins=random.poisson(20, len(devices)))
    _write(folder / "orders.csv", customer_id=_ids("c", buyer), product_id=_ids("p", product), quantity=quantity)
    _write(folder / "logins.csv", customer_id=_ids("c", np.arange(_CUSTOMERS)), device_id=_ids("d", device))


def write_payments(folder: Path) -> None:
    """A stolen card pays five times in two days, at lax terminals. Each fraud is reported days later."""
    random = np.random.default_rng(0)
    card, terminal, day = (
        random.integers(_CARDS, size=_PAYMENTS),
        random.integers(_TERMINALS, size=_PAYMENTS),
        random.uniform(0, _DAYS, _PAYMENTS),
    )
    stolen = random.uniform(0, 4 * _DAYS, _CARDS)  # Most cards are not stolen within the data.
    misused = np.repeat(np.flatnonzero(stolen < _DAYS - 2), 5)
    is_fraud = np.arange(_PAYMENTS + len(misused)) >= _PAYMENTS
    card, day = np.r_[card, misused], np.r_[day, stolen[misused] + random.uniform(0, 2, len(misused))]
    terminal = np.r_[terminal, random.integers(_TERMINALS // 4, size=len(misused))]
    amount = random.lognormal(np.where(is_fraud, 3.4, 3), 0.8).round(2)
    order = np.argsort(day)
    card, terminal, day, amount, is_fraud = card[order], terminal[order], day[order], amount[order], is_fraud[order]
    ids, cards, terminals = _ids("p", np.arange(len(day))), _ids("c", card), np.array(_ids("t", terminal))
    _write(
        folder / "payments.csv",
        payment_id=ids,
        card_id=cards,
        terminal_id=terminals,
        paid_at=iso_times(day),
        amount=amount,
        is_fraud=is_fraud,
    )
    reported = day[is_fraud] + random.uniform(5, 20, is_fraud.sum())
    _write(
        folder / "chargebacks.csv",
        card_id=np.array(cards)[is_fraud],
        terminal_id=terminals[is_fraud],
        reported_at=iso_times(reported),
    )


def write_books(folder: Path) -> None:
    """Readers keep to a genre, and a book sells best in the weeks after it comes out."""
    random = np.random.default_rng(0)
    genre, released = random.integers(len(_GENRES), size=_BOOKS), random.integers(-20, _DAYS, _BOOKS)
    taste, reader = random.integers(len(_GENRES), size=_READERS), random.integers(_READERS, size=8 * _READERS)
    day = random.uniform(0, _DAYS, len(reader))
    age = day[:, None] - released
    appeal = (age > 0) * (0.03 + np.exp(-age.clip(min=0) / 20)) * (0.04 + (taste[reader, None] == genre))
    book = (appeal / random.exponential(size=appeal.shape)).argmax(axis=1)
    firsts = np.sort(np.unique(reader * _BOOKS + book, return_index=True)[1])
    titles = [f"{random.choice(_OPENINGS)} {random.choice(_SUBJECTS[number].split())}" for number in genre]
    _write(
        folder / "books.csv",
        book_id=_ids("b", np.arange(_BOOKS)),
        title=titles,
        genre=_GENRES[genre],
        released=iso_times(released),
    )
    _write(
        folder / "purchases.csv",
        reader_id=_ids("r", reader[firsts]),
        book_id=_ids("b", book[firsts]),
        bought_at=iso_times(day[firsts]),
    )


def write_molecules(folder: Path) -> None:
    """A ring, a chain, and one atom at its end."""
    ends = ("F", "Cl", "Br", "O", "N", "S")
    rows = [(end, end + "C" * length + ring) for ring in _RINGS_OF_ATOMS.split() for length in range(3) for end in ends]
    _write(
        folder / "molecules.csv",
        smiles=[smiles for _, smiles in rows],
        has_halogen=[end in ends[:3] for end, _ in rows],
    )


def iso_times(days: np.ndarray) -> np.ndarray:
    return (np.datetime64("2024-01-01T00:00:00") + (days * 86_400).astype(int)).astype(str)


def _ids(prefix: str, numbers: np.ndarray) -> list[str]:
    return [f"{prefix}{number:04}" for number in numbers]


def _write(file: Path, **columns: Any) -> None:
    with file.open("wb") as out:
        pyarrow.csv.write_csv(pa.table(columns), out, pyarrow.csv.WriteOptions(quoting_style="none"))
