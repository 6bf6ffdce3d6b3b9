description: The tracks of ALICE's AO2D files
extends: alice-ao2d
recognise: {branches: [fIndexCollisions, fAlpha, fSnp, fTgl, fSigned1Pt]}
# Run 3 stores each track at its innermost hit.
tree: ["DF_*/O2track_iu", "DF_*/O2track"]

define:
  trackMass: {value: 0.13957, unit: GeV, description: The mass that tracks are taken to have}
  # fSnp is the sine of the azimuth in a frame that is turned by fAlpha, and fTgl is pz / pt.
  pt: {value: 1 / abs(fSigned1Pt), unit: GeV, description: Transverse momentum}
  eta: {value: asinh(fTgl), description: Pseudorapidity}
  phi: {value: "fmod(asin(fSnp) + fAlpha + 2 * M_PI, 2 * M_PI)", unit: rad, description: "Azimuth, from 0 to 2π"}
  charge: "fSigned1Pt > 0 ? 1 : -1"
  track: vector(pt=pt, eta=eta, phi=phi, mass=trackMass)
