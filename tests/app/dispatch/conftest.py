from tests.app.dispatch.bench import bench
from tests.databases import database_url

__all__ = ["bench", "database_url"]
