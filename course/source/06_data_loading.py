# %% [markdown]
# # Lesson 6: Dataset, Sampler and DataLoader

# %% [markdown]
# ## Why this matters

# %% [markdown]
# ## Part 1 Datasets

# %% [markdown]
# ### Three jobs

# %% [markdown]
# ### A dataset of your own

# %% [markdown]
# ### Reading files lazily

# %% [markdown]
# ### Transforms

# %% [markdown]
# ### Wrapping and splitting datasets

# %% [markdown]
# ## Part 2 Batches

# %% [markdown]
# ### Batch size and drop_last

# %% [markdown]
# ### Shuffling

# %% [markdown]
# ### Default collation

# %% [markdown]
# ### Padding with collate_fn

# %% [markdown]
# ### Turning batching off

# %% [markdown]
# ### Means over a loader

# %% [markdown]
# ## Part 3 Samplers

# %% [markdown]
# ### Iterables and iterators

# %% [markdown]
# ### Generators and yield

# %% [markdown]
# ### A sampler of your own

# %% [markdown]
# ### The samplers that come with torch

# %% [markdown]
# ### A new order every epoch

# %% [markdown]
# ### Balancing classes

# %% [markdown]
# ### Batch samplers

# %% [markdown]
# ### Batches by length

# %% [markdown]
# ### Splitting across ranks

# %% [markdown]
# ## Part 4 Streams and workers

# %% [markdown]
# ### Iterable datasets

# %% [markdown]
# ### Workers are processes

# %% [markdown]
# ### Sharding a stream

# %% [markdown]
# ### Random numbers in workers

# %% [markdown]
# ### pin_memory and non_blocking

# %% [markdown]
# ## Part 5 Pipelines

# %% [markdown]
# ### Stages

# %% [markdown]
# ### Batching a stream

# %% [markdown]
# ### Shuffling with a buffer

# %% [markdown]
# ### Chained methods

# %% [markdown]
# ### Indexable stages

# %% [markdown]
# ### From CSV files to batches

# %% [markdown]
# ### DataPipes in older code

# %% [markdown]
# ## What happens inside

# %% [markdown]
# ## Common mistakes

# %% [markdown]
# ### Samples of different sizes

# %% [markdown]
# ### A sample that cannot be collated

# %% [markdown]
# ### A transform that changes the stored data

# %% [markdown]
# ### A sampler together with shuffle

# %% [markdown]
# ### A sampler passed as batch_sampler

# %% [markdown]
# ### An empty second epoch

# %% [markdown]
# ### The same order every epoch

# %% [markdown]
# ### Every sample once per worker

# %% [markdown]
# ### Batching twice

# %% [markdown]
# ### Averaging the batch means

# %% [markdown]
# ### Dividing by the length of the dataset

# %% [markdown]
# ### A class that workers cannot import

# %% [markdown]
# ### Code from older tutorials

# %% [markdown]
# ## Cheat sheet

# %% [markdown]
# ## Practise
