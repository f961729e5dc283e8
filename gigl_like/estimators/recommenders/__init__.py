"""The estimators of links other than the network. They read the graph as it is when they are asked."""
