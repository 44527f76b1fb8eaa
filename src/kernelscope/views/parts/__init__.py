"""What several screens are made of: tables of launch groups, shared columns, advice, the comparison."""
