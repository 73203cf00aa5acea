"""Run each published question's program on its scene, and compare the answer with the one recorded.

python benchmarks/clevr_programs.py CLEVR_v1.0
"""

import sys
from pathlib import Path

from talewright.papers.relation_network.clevr import Executor, SceneGraph, read_clevr


def execute(program, graph):
    executor = Executor(graph)
    for step in program:
        executor.add(*step)
    return executor.answer


clevr = read_clevr(Path(sys.argv[1]), programs=True)
agreed = [
    execute(question.program, SceneGraph.from_scene(scene)) == question.answer
    for scene in clevr.scenes
    for question in clevr.questions.get(scene.image_filename, ())
]
print(f"{sum(agreed):,} of {len(agreed):,} recorded answers are reproduced.")
sys.exit(not all(agreed))
