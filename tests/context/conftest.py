from tests.intake.conftest import repo, shop

__all__ = ["repo", "shop"]
