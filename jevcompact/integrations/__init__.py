"""The Compactor in one line of an agent framework. Each module imports only its own framework.

langchain       CompactionMiddleware
pydantic_ai     Compaction, a capability
openai_agents   with_compaction
strands         CompactionPlugin
driver          what the four share
prompts         a stored prompt that is too long to send
"""
