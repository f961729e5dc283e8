"""The demo's tables."""

from pathlib import Path
from typing import Any

import networkx
import numpy as np
import pyarrow as pa
import pyarrow.csv

_CUSTOMERS, _PRODUCTS, _RINGS = 4000, 300, 40
_CATEGORIES = np.array(["gift card", "phone", "book", "shoes", "toy", "garden"])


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


def _ids(prefix: str, numbers: np.ndarray) -> list[str]:
    return [f"{prefix}{number:04}" for number in numbers]


def _write(file: Path, **columns: Any) -> None:
    with file.open("wb") as out:
        pyarrow.csv.write_csv(pa.table(columns), out, pyarrow.csv.WriteOptions(quoting_style="none"))
