"""Usage: openmm_water.py EDGE_NM STEPS

A box of water under particle-mesh Ewald, as OpenMM's users run it."""

import sys

import openmm
from openmm import app, unit
from result import measure

edge, steps = float(sys.argv[1]), int(sys.argv[2])
field = app.ForceField("tip3p.xml")
model = app.Modeller(app.Topology(), [])
model.addSolvent(field, boxSize=openmm.Vec3(edge, edge, edge) * unit.nanometer)
system = field.createSystem(
    model.topology,
    nonbondedMethod=app.PME,
    nonbondedCutoff=0.9 * unit.nanometer,
    constraints=app.HBonds,
)
integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
platform = openmm.Platform.getPlatformByName("OpenCL")
context = openmm.Context(system, integrator, platform)
context.setPositions(model.positions)


def simulate(count):
    integrator.step(count)
    context.getState(getEnergy=True)


measure(simulate, 200, steps, platform.getPropertyValue(context, "DeviceName"))
