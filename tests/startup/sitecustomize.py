"""Python runs this first in each kernel, server and command that a test starts."""

import remembered_vectors

remembered_vectors.install()
