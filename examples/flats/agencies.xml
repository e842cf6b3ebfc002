<wrapper delay="0.1">
  <parameter name="id"/>
  <start url="http://127.0.0.4:8410/agency?id={id}"/>
  <field name="name" css="h1"/>
  <field name="founded" css="td" label="Založeno" type="date"/>
</wrapper>
