sources += files(
  'address_space.c',
  'code_address.c',
  'copied_code.c',
  'forgetting.c',
  'listed_ids.c',
  'locator.c',
  'machine.c',
  'modules.c',
  'namespaces.c',
  'task_list.c',
)
