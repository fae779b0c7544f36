"""A task for each head. Every module here is loaded, so a new head needs no other change."""

from graphlib import TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules

from rejoinder_training.tasks.task import Task


def all_tasks() -> list[type[Task]]:
    """Lists every task, each after those whose finished heads it needs."""
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    tasks = {task.network.name: task for task in Task.__subclasses__()}
    order = TopologicalSorter({name: tasks[name].after for name in sorted(tasks)})
    return [tasks[name] for name in order.static_order()]
