"""A server on the official Python SDK."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("python")


@server.tool()
def add(a: int, b: int) -> dict[str, int]:
    """Adds two integers."""
    return {"sum": a + b}


@server.prompt()
def review(path: str) -> str:
    return f"Review {path} with care."


server.run()
