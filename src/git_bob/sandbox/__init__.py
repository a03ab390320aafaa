"""Running commands so that they meet no secret."""
