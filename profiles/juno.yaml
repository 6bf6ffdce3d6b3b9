description: JUNO's files, in which an event is spread over several trees
recognise: {tree: Meta/navigator, branches: EvtNavigator.m_refs}
tree: Meta/navigator
ids: [m_RunID, m_EventID]
linked_trees: [Meta/navigator, "Event/*"]
