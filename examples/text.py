"""Small text helpers."""


def initials(name: str) -> str:
    """Return the first letter of each word in the name, in upper case.

    >>> initials("ada lovelace")
    'AL'
    >>> initials("Grace Brewster Hopper")
    'GBH'
    """
    raise NotImplementedError


def longest_word(sentence: str) -> str:
    """Return the longest word of the sentence, the first one on a tie, or "" if it has none.

    >>> longest_word("a stitch in time")
    'stitch'
    >>> longest_word("one two six")
    'one'
    >>> longest_word("")
    ''
    """
    # TODO: implement
    pass
