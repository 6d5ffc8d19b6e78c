"""Where the topics are: Kafka, or its twin in memory. `broker` says what both do."""
