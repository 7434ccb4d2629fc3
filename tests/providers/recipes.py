"""Each recipe, with each client or model that it is tried with, connected to a loopback model."""

import runpy
from functools import partial
from pathlib import Path

import anthropic
import openai
from agents import OpenAIChatCompletionsModel, OpenAIResponsesModel, set_tracing_disabled
from google import genai
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.openai import OpenAIResponsesModel as PydanticResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider
from strands.models import BedrockModel

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
CLAUDE, GEMINI, GPT = "claude-opus-5-5", "gemini-3-pro-preview", "gpt-6.1-sol"


def _connected(client_type, url, **options):
    return client_type(base_url=url, api_key="unused", max_retries=0, **options)


def _anthropic(url):
    return [_connected(anthropic.Anthropic, url), CLAUDE]


def _openai(url):
    return [_connected(openai.OpenAI, url), GPT]


def _genai_client(url):
    return genai.Client(api_key="unused", http_options={"base_url": url})


def _google(url):
    return [_genai_client(url), GEMINI]


def _agents_sdk(model_type, url):
    set_tracing_disabled(True)
    return [model_type(GPT, _connected(openai.AsyncOpenAI, url))]


def _langchain_anthropic(url, **options):
    return [_connected(ChatAnthropic, url, model=CLAUDE, **options)]


def _langchain_openai(url, **options):
    return [_connected(ChatOpenAI, url, model=GPT, **options)]


def _langchain_responses(version):
    return partial(_langchain_openai, use_responses_api=True, output_version=version)


def _pydantic_anthropic(url):
    provider = AnthropicProvider(anthropic_client=_connected(anthropic.AsyncAnthropic, url))
    return [AnthropicModel(CLAUDE, provider=provider, settings={"max_tokens": 4096})]


def _pydantic_openai(model_type, name, url):
    return [model_type(name, provider=OpenAIProvider(openai_client=_connected(openai.AsyncOpenAI, url)))]


def _pydantic_google(url):
    return [GoogleModel(GEMINI, provider=GoogleProvider(client=_genai_client(url)))]


def _strands(url):
    return [BedrockModel(model_id=f"anthropic.{CLAUDE}", endpoint_url=url, region_name="us-east-1", streaming=False)]


# The recipe's file, and a function from the loopback model's address to the first arguments of its `run`.
AGENTS = {
    "anthropic": ("anthropic_loop", _anthropic),
    "chat": ("openai_chat_loop", _openai),
    "responses": ("openai_responses_loop", _openai),
    "google": ("google_genai_loop", _google),
    "agents-sdk-responses": ("openai_agents_sdk", partial(_agents_sdk, OpenAIResponsesModel)),
    "agents-sdk-chat": ("openai_agents_sdk", partial(_agents_sdk, OpenAIChatCompletionsModel)),
    "langchain-anthropic": ("langchain_agent", _langchain_anthropic),
    "langchain-anthropic-v1": ("langchain_agent", partial(_langchain_anthropic, output_version="v1")),
    "langchain-chat": ("langchain_agent", _langchain_openai),
    "langchain-responses": ("langchain_agent", _langchain_responses("responses/v1")),
    "langchain-responses-v0": ("langchain_agent", _langchain_responses("v0")),
    "langchain-responses-v1": ("langchain_agent", _langchain_responses("v1")),
    "pydantic-anthropic": ("pydantic_ai_agent", _pydantic_anthropic),
    "pydantic-chat": ("pydantic_ai_agent", partial(_pydantic_openai, OpenAIChatModel, "local-model")),
    "pydantic-responses": ("pydantic_ai_agent", partial(_pydantic_openai, PydanticResponsesModel, GPT)),
    "pydantic-google": ("pydantic_ai_agent", _pydantic_google),
    "strands": ("strands_agent", _strands),
}


def load_recipe(agent, url):
    """The names that the recipe's functions see, and the arguments that connect it to the model at `url`."""
    name, connect = AGENTS[agent]
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))["run"].__globals__, connect(url)
