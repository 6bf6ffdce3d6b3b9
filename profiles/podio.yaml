description: Files that podio wrote, of any data model
recognise:
  - {tree: podio_metadata, branches: "PodioBuildVersion*"}
  # Before frames, the description of the collections stood here.
  - {tree: metadata, branches: [m_collectionIDs, m_names]}
tree: events
# podio cannot open a file without the first, nor decode cell ids without the others.
needed_trees: [podio_metadata, metadata, col_metadata]
side_trees: [runs, run_metadata, configuration_metadata]
