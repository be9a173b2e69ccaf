"""How nearly a bag matches a structure or another bag, and what McGovern and Jensen (2003) build on it."""
