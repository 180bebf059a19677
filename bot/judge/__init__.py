"""People's checks, ranking, acceptance and the verdict. They are alike for every strategy."""
