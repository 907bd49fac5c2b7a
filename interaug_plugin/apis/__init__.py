"""What the commands and users call: preparing data, lifting, tracking, placement and export."""
