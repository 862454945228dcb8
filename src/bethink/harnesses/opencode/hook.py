from bethink.harnesses.plugins.hook import PluginHook

hook = PluginHook()
