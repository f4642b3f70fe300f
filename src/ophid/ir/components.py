"""Strongly connected components, by Tarjan's algorithm with an explicit stack."""


def components(successors: list[list[int]]) -> list[list[int]]:
    """The components of a graph of numbered nodes, each after all those that it can reach."""
    count = len(successors)
    found: list[list[int]] = []
    lowest = [-1] * count  # The lowest height in `unassigned` that it reaches; `count` once assigned.
    height = [0] * count
    visited = [0] * count  # How many of its successors.
    unassigned: list[int] = []
    path: list[int] = []
    for root in range(count):
        if lowest[root] < 0:
            path.append(root)
        while path:
            node = path[-1]
            if lowest[node] < 0:
                lowest[node] = height[node] = len(unassigned)
                unassigned.append(node)
            if visited[node] < len(successors[node]):
                target = successors[node][visited[node]]
                if lowest[target] < 0:
                    path.append(target)
                else:
                    lowest[node] = min(lowest[node], lowest[target])
                    visited[node] += 1
                continue
            path.pop()
            if lowest[node] == height[node]:
                members = []
                while len(unassigned) > height[node]:
                    members.append(unassigned.pop())
                    lowest[members[-1]] = count
                found.append(members)
    return found
