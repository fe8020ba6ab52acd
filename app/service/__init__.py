"""The long-running service.

A delivery becomes events (`events`), stored with a workflow each in one transaction (`inbox`). DBOS runs one workflow
at a time for a pull request (`worker`). Each takes a turn (`turn`): it acts on all of the pull request's waiting
events at once, by reading GitHub afresh and making it match the review (`reviewing`). So a turn can be repeated at any
point, and the workflows of events that an earlier turn covered have nothing to do.
"""
