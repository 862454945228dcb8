"""What harnesses report of their sessions as they run. The daemon and the hook process share this one account."""
