"""The providers' clients, connected to a loopback model."""

from google import genai

CLAUDE, GEMINI, GPT = "claude-opus-5-5", "gemini-3-pro-preview", "gpt-6.1-sol"


def connected(client_type, url, **options):
    return client_type(base_url=url, api_key="unused", max_retries=0, **options)


def genai_client(url):
    return genai.Client(api_key="unused", http_options={"base_url": url})
