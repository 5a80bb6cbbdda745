import pytest

from support.reading import read_file


class Outcome:
    """The parts of a result that container tests ask about."""

    def __init__(self, contents):
        self.kind, self.found = contents.kind, contents.images
        self.hosts = [host for _, host in contents.hosts]
        self.images = [found.image for found in self.found]
        self.kernels = [name for image in self.images for g in image.groups if g.kernel for name in g.names]
        self.places = [(*found.payload.members, found.payload.location) for found in self.found]
        self.problems = [image.problem for image in self.images if image.problem]

    def sound_kernels(self):
        assert not self.problems
        return self.kernels

    def only_problem(self, trouble):
        (problem,) = self.problems
        assert problem.kind is trouble, problem
        return problem.reason


@pytest.fixture
def read(tmp_path):
    """Reads bytes as a file whose name says nothing."""

    def read(data, limits=None):
        path = tmp_path / "input"
        path.unlink(missing_ok=True)  # some file systems flush a file that is overwritten
        path.write_bytes(data)
        return Outcome(read_file(path, limits))

    return read
