"""What the tests share. Every machine built here is constructed, and its drivers are fakes."""
