<!-- Processor and memory use in percent, every five minutes. hixdr knows the values by their aliases. -->
<agent_config os="Linux">
  <localfile>
    <log_format>command</log_format>
    <alias>hixdr-cpu</alias>
    <command>(head -n 1 /proc/stat; sleep 1; head -n 1 /proc/stat) | LC_ALL=C awk '{ s = (NR == 1 ? -1 : 1); busy += s * ($2 + $3 + $4 + $7 + $8); idle += s * ($5 + $6 + $9) } END { if (busy + idle) printf "%.1f\n", 100 * busy / (busy + idle) }'</command>
    <frequency>300</frequency>
  </localfile>
  <localfile>
    <log_format>command</log_format>
    <alias>hixdr-memory</alias>
    <command>LC_ALL=C awk '/^MemTotal:/ { total = $2 } /^MemAvailable:/ { printf "%.1f\n", 100 - 100 * $2 / total }' /proc/meminfo</command>
    <frequency>300</frequency>
  </localfile>
</agent_config>
<agent_config os="Windows">
  <localfile>
    <log_format>command</log_format>
    <alias>hixdr-cpu</alias>
    <command>powershell -NoProfile -NonInteractive -Command "[int](Get-CimInstance Win32_Processor | Measure-Object LoadPercentage -Average).Average"</command>
    <frequency>300</frequency>
  </localfile>
  <localfile>
    <log_format>command</log_format>
    <alias>hixdr-memory</alias>
    <command>powershell -NoProfile -NonInteractive -Command "$os = Get-CimInstance Win32_OperatingSystem; [int](100 - 100 * $os.FreePhysicalMemory / $os.TotalVisibleMemorySize)"</command>
    <frequency>300</frequency>
  </localfile>
</agent_config>
