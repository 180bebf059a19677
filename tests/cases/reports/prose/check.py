from podium import place

assert [place(n) for n in (11, 12, 13)] == ["11th", "12th", "13th"]
assert [place(n) for n in (111, 212, 1013)] == ["111th", "212th", "1013th"]
assert [place(n) for n in (1, 2, 3, 10, 14, 21, 102, 123)] == [
    "1st",
    "2nd",
    "3rd",
    "10th",
    "14th",
    "21st",
    "102nd",
    "123rd",
]
