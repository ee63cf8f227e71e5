"""What a study is made of, each part defined once."""
