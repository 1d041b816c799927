"""The synchronous core: timestamped messages in, messages out. It opens no socket and reads no clock."""
