description: BESIII's DST, REC and RTRAW files
recognise: {branches: [TEvtHeader.m_runId, TEvtHeader.m_eventId]}
tree: Event
ids: [TEvtHeader.m_runId, TEvtHeader.m_eventId]
kinds:
  REC:
    - branches: TRecTrackEvent
    - path: '\.rec$'
  DST:
    - branches: TDstEvent
    - path: '\.dst$'
  RTRAW:
    - branches: TDigiEvent
    - path: '\.rtraw$'
version: {tree: JobInfoTree, value: m_bossVer}
simulated: TEvtHeader.m_runId < 0
needed_trees: JobInfoTree
warning_if_empty: BESIII's software stops on an empty tree.

# To change a selection, extend this profile or give --define with the same name. What builds on it follows.
define:
  runNo: {value: TEvtHeader.m_runId, description: "Run number, negative in simulation"}
  eventID: {value: TEvtHeader.m_eventId, description: Event number}
  totalCharged: {value: m_evtRecEvent.m_nchrg, description: Charged tracks}
  totalNeutral: {value: m_evtRecEvent.m_nneu, description: Neutral showers}
  totalTrks: {value: m_evtRecEvent.m_tottks, description: Charged tracks and neutral showers}

  # The run's interaction point is in the collaboration's database, and not in the file.
  ipX: {value: 0, unit: cm, description: Interaction point}
  ipY: {value: 0, unit: cm, description: Interaction point}
  ipZ: {value: 0, unit: cm, description: Interaction point}

  # A helix is dr, phi0, kappa = q / pt, dz and tan(lambda), about the origin.
  trackKappa: m_mdcTrackCol.m_helix[][2]
  trackTanLambda: m_mdcTrackCol.m_helix[][4]
  trackP:
    value: hypot(1, trackTanLambda) / abs(trackKappa)
    unit: GeV
    description: Momentum of each drift-chamber track
  trackCosTheta: trackTanLambda / hypot(1, trackTanLambda)
  trackDr:
    value: >-
      m_mdcTrackCol.m_helix[][0]
      - ipX * cos(m_mdcTrackCol.m_helix[][1]) - ipY * sin(m_mdcTrackCol.m_helix[][1])
    unit: cm
  trackDz:
    value: m_mdcTrackCol.m_helix[][3] - ipZ
    unit: cm
  isGoodTrack: abs(trackCosTheta) < 0.93 && abs(trackDr) < 1 && abs(trackDz) < 10 && trackKappa != 0
  nGoodPositive:
    value: Sum$(isGoodTrack && trackKappa > 0)
    description: Good tracks of positive charge
  nGoodNegative:
    value: Sum$(isGoodTrack && trackKappa < 0)
    description: Good tracks of negative charge

  # The showers that belong to no charged track. A shower's id is its place in m_emcTrackCol.
  neutralShowers: >-
    m_evtRecTrackCol.m_emcShowerId[m_evtRecTrackCol.m_mdcTrackId < 0 && m_evtRecTrackCol.m_emcShowerId >= 0]
  showerEnergy:
    value: Take(m_emcTrackCol.m_energy, neutralShowers)
    unit: GeV
    description: Energy of each neutral shower
  showerCosTheta: >-
    Take(m_emcTrackCol.m_z / hypot(hypot(m_emcTrackCol.m_x, m_emcTrackCol.m_y), m_emcTrackCol.m_z), neutralShowers)
  showerTime:
    value: Take(m_emcTrackCol.m_time, neutralShowers)
    unit: 50 ns
  # Each shower is taken for a photon from the interaction point.
  showers: >-
    [replace(s, pt=s.m_energy * hypot(s.m_x - ipX, s.m_y - ipY) / hypot(s.m_x - ipX, s.m_y - ipY, s.m_z - ipZ),
             eta=asinh((s.m_z - ipZ) / hypot(s.m_x - ipX, s.m_y - ipY)), phi=atan2(s.m_y - ipY, s.m_x - ipX), mass=0)
     for s in m_emcTrackCol[neutralShowers]]
  # Where the charged tracks reach the calorimeter.
  trackImpacts: >-
    [vector(px=t.myEmcPositionX - ipX, py=t.myEmcPositionY - ipY, pz=t.myEmcPositionZ - ipZ)
     for t in m_extTrackCol if t.myEmcVolumeNumber != -1]
  showerAngle:
    value: >-
      [min((s.deltaangle(t) for t in trackImpacts), default=M_PI) * 180 / M_PI for s in showers]
    unit: deg
    description: Angle from each neutral shower to the nearest charged track
  # In the barrel or an end cap, in time, and away from the charged tracks.
  isGoodPhoton: >-
    (abs(showerCosTheta) < 0.80 && showerEnergy > 0.025 || 0.86 < abs(showerCosTheta) < 0.92 && showerEnergy > 0.050)
    && 0 <= showerTime <= 14 && showerAngle > 10
  photons: {value: "showers[isGoodPhoton]", unit: GeV, description: The four-vectors of the good photons}
  nGoodPhoton:
    value: Sum$(isGoodPhoton)
    description: Good photons

  visibleEnergy:
    value: Sum$(hypot(trackP, 0.13957)[isGoodTrack]) + Sum$(showerEnergy[isGoodPhoton])
    unit: GeV
    description: Good tracks, taken as pions, and good photons

  # Particle identification. The hypotheses are numbered as in BOSS: 0 e, 1 mu, 2 pi, 3 K and 4 p.
  pidMaxChi: {value: 4, description: A detector counts if some hypothesis lies within this many standard deviations}
  pidMinProbability: {value: 0.001, description: The least probability of an identified particle}
  tofSigmaScale: {value: 1.2, description: The resolution in time of a hadron over that which is stored for an electron}
  # Bit 3 of the status marks a cluster, which combines a track's times. Bit 0 marks a counter with no hit.
  tofClusters: >-
    [h for h in m_tofTrackCol if (h.m_status & 9) == 8 and h.m_tof > 0 and h.m_sigma[0] > 0]
  # Each good track, with its pulls in dE/dx and in time under each hypothesis. A detector with no value has none.
  trackPulls: >-
    [replace(t, dedx=(d.m_chiE, d.m_chiMu, d.m_chiPi, d.m_chiK, d.m_chiP),
                tof=((h.m_tof - h.m_texp[0] - h.m_toffset[0]) / h.m_sigma[0],
                     (h.m_tof - h.m_texp[1] - h.m_toffset[1]) / h.m_sigma[0],
                     (h.m_tof - h.m_texp[2] - h.m_toffset[2]) / (tofSigmaScale * h.m_sigma[0]),
                     (h.m_tof - h.m_texp[3] - h.m_toffset[3]) / (tofSigmaScale * h.m_sigma[0]),
                     (h.m_tof - h.m_texp[4] - h.m_toffset[4]) / (tofSigmaScale * h.m_sigma[0])))
     for t, d, h in [(t, m_mdcDedxCol[t.m_mdcDedxId], tofClusters[tofClusters.m_trackID == t.m_trackId][0])
                     for t in m_evtRecTrackCol if isGoodTrack[t.m_mdcTrackId]]]
  # The probability is that of the sum of the squared pulls, with a degree of freedom for each detector that counts.
  pidTracks: >-
    [replace(t, probPion=prob((t.dedx[2]^2 if dedx else 0) + (t.tof[2]^2 if tof else 0), dedx + tof),
                probKaon=prob((t.dedx[3]^2 if dedx else 0) + (t.tof[3]^2 if tof else 0), dedx + tof),
                probProton=prob((t.dedx[4]^2 if dedx else 0) + (t.tof[4]^2 if tof else 0), dedx + tof),
                fit=m_mdcKalTrackCol[t.m_mdcKalTrackId])
     for t, dedx, tof in [(t, any(abs(x) < pidMaxChi for x in t.dedx), any(abs(x) < pidMaxChi for x in t.tof))
                          for t in trackPulls]
     if dedx or tof]
  isPion: "[t.probPion > max(t.probKaon, t.probProton, pidMinProbability) for t in pidTracks]"
  isKaon: "[t.probKaon > max(t.probPion, t.probProton, pidMinProbability) for t in pidTracks]"
  isProton: "[t.probProton > max(t.probPion, t.probKaon, pidMinProbability) for t in pidTracks]"
  nGoodPion: {value: Sum$(isPion), description: Good tracks that are most likely pions}
  nGoodKaon: {value: Sum$(isKaon), description: Good tracks that are most likely kaons}
  nGoodProton: {value: Sum$(isProton), description: Good tracks that are most likely protons or antiprotons}
  # The Kalman fit has a helix for each hypothesis. The momentum is at right angles to phi0.
  pions: >-
    [replace(t, px=-sin(h[1]) / abs(h[2]), py=cos(h[1]) / abs(h[2]), pz=h[4] / abs(h[2]), mass=0.13957,
                charge=sign(h[2]))
     for t in pidTracks[isPion] for h in [t.fit.m_zhelix]]
  kaons: >-
    [replace(t, px=-sin(h[1]) / abs(h[2]), py=cos(h[1]) / abs(h[2]), pz=h[4] / abs(h[2]), mass=0.493677,
                charge=sign(h[2]))
     for t in pidTracks[isKaon] for h in [t.fit.m_zhelix_k]]
  protons: >-
    [replace(t, px=-sin(h[1]) / abs(h[2]), py=cos(h[1]) / abs(h[2]), pz=h[4] / abs(h[2]), mass=0.938272,
                charge=sign(h[2]))
     for t in pidTracks[isProton] for h in [t.fit.m_zhelix_p]]
