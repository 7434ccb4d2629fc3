"""Asking Jev, the model that answers yes/no questions about a state. In the order of a request:

secrets, redaction   what must not be sent
state                what may be sent of a transcript
estimate, fitting    its size, and the stages that make it fit
questions            what is asked about a call, in batches
windows              the same for the budget rule, at any length
asking, pool         putting the batches to an asker
wire                 the HTTP contract, as pure functions
client, exchange     the only modules that do I/O
"""
