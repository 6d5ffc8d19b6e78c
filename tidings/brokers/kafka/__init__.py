"""Kafka: settings, connections, topics and the producer. Import the module that you need; `settings` is light."""

import logging

# aiokafka logs each retry. Unless the program sets up logging, our one-line errors speak for it.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())
