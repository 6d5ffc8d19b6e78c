"""Sends the events of files to Kafka as traffic."""
