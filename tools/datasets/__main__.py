"""`make data`: downloads public data sets, and converts each to a folder of tables."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.datasets import citations, companies, knowledge_graphs, molecules, papers, people, racing
from tools.datasets.downloads import GITHUB, DownloadError, Downloads
from tools.datasets.tables import Files, write_files

DATA_SETS: dict[str, Callable[[Downloads], Files]] = {
    "acm": papers.acm,
    "aminer": papers.aminer,
    "arxiv_2023": citations.arxiv_2023,
    "complete_journey": people.complete_journey,
    "cora": citations.cora,
    "cora_link": citations.cora_link,
    "cora_raw": citations.cora_raw,
    "cora_text": citations.cora_text,
    "facebook": people.facebook,
    "fb15k237": knowledge_graphs.fb15k237,
    "fdcompcn": companies.fdcompcn,
    "moleculenet": molecules.moleculenet,
    "movietweetings": people.movietweetings,
    "mutag": molecules.mutag,
    "pubmed_link": citations.pubmed_link,
    "rel_f1": racing.rel_f1,
    "tolokers": people.tolokers,
    "uci_messages": people.uci_messages,
    "umls": knowledge_graphs.umls,
    "wn18rr": knowledge_graphs.wn18rr,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("datasets", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(DATA_SETS)} (default: all)")
    parser.add_argument("--data", type=Path, default=Path("data"), metavar="FOLDER", help="where the tables go")
    parser.add_argument(
        "--downloads",
        type=Path,
        metavar="FOLDER",
        help="keeps the source files as OWNER/REPOSITORY/PATH, and only missing ones are downloaded "
        "(default: downloads, in the data folder)",
    )
    parser.add_argument("--server", default=GITHUB, metavar="URL", help="a mirror of %(default)s")
    arguments = parser.parse_args(argv)
    if unknown := set(arguments.names) - set(DATA_SETS):
        parser.error(f"there is no data set {min(unknown)}. Choose from {', '.join(DATA_SETS)}.")

    downloads = Downloads(arguments.downloads or arguments.data / "downloads", arguments.server)
    failed = []
    for name in arguments.names or DATA_SETS:
        try:
            files = DATA_SETS[name](downloads)
        except DownloadError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
        else:
            write_files(arguments.data, files)
            print(f"{name}: wrote {len(files)} files in {arguments.data}", flush=True)
    if failed:
        sys.exit(f"These data sets were not written: {', '.join(failed)}")


if __name__ == "__main__":
    main()
