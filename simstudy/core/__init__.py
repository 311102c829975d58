"""What any study is made of: scenarios, generators, methods, records and measures."""
