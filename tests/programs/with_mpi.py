"""with_mpi.py LIBRARY: an MPI program whose ranks take three turns each at one OpenCL call."""

import ctypes
import sys

mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
opencl = ctypes.CDLL("libOpenCL.so.1")
if hasattr(mpi, "ompi_mpi_comm_world"):
    world = ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
else:
    world = 0x44000000  # MPICH's MPI_COMM_WORLD

rank, size, platforms = ctypes.c_int(), ctypes.c_int(), ctypes.c_uint()
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
mpi.MPI_Comm_size(world, ctypes.byref(size))
for turn in range(3 * size.value):
    if turn % size.value == rank.value:
        opencl.clGetPlatformIDs(0, None, ctypes.byref(platforms))
    mpi.MPI_Barrier(world)
mpi.MPI_Finalize()
