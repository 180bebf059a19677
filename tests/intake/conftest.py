import textwrap

import pytest

from bot import intake

SHOP = {
    "src/shop/__init__.py": "",
    "src/shop/cart.py": """
        from dataclasses import dataclass

        @dataclass
        class Item:
            name: str
            price: float
            qty: int = 1

        class Cart:
            def __init__(self):
                self.items = []

            def add(self, item):
                self.items.append(item)

            def total(self):
                return sum(item.price for item in self.items)
    """,
    "src/shop/money.py": '''
        def parse_price(text):
            """Parse a price.

            >>> parse_price("3.50")
            3.5
            """
            return float(text)

        def discount(price, percent):
            return price - percent
    ''',
    "src/shop/text.py": """
        def slugify(title):
            return title.lower().replace(" ", "-")

        def initials(name):
            raise NotImplementedError
    """,
}


class Repository:
    def __init__(self, root):
        self.root = root

    def write(self, files):
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")

    def scan(self, code):
        self.write({"m.py": code})
        return intake.scan(self.root)

    def issue(self, title, body=""):
        return intake.from_issue(self.root, title, textwrap.dedent(body))


@pytest.fixture
def repo(tmp_path):
    (tmp_path / "repo").mkdir()
    return Repository(tmp_path / "repo")


@pytest.fixture
def shop(repo):
    repo.write(SHOP)
    return repo
